description: Copies text through a chain of buffers. Nothing passes through the host on the way.
memory:
  first:
    type: uchar
    init: {text: "Hello from the device!"}
  second: {type: uchar, shape: len(first)}
  third: {type: uchar, shape: len(first)}
  last: {type: uchar, shape: len(first)}
kernels:
  copy_bytes:
    file: ../kernels/copy_bytes.cl
    global: len(first)
steps:
  - run: copy_bytes
    args: [first, second]
  - copy: second                # the device's own copy command
    to: third
  - run: copy_bytes
    args: [third, last]
verify:
  - buffer: last
    equals: {text: "Hello from the device!"}
