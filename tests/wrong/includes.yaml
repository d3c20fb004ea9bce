include: [parts/has_steps.yaml, parts/circle.yaml, parts/missing.yaml]
verify: [assert: from_the_missing_file == 1]
