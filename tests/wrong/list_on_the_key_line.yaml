steps: - print: hello
