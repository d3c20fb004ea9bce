{"steps": [{"print": "\ud83d\ude00 \ud83d"}]}
