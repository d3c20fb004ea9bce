# To blur your own picture, or if this folder is read-only:
#   clpipe run blur.yaml -p input=photo.png -p output=blurred.png
description: Blurs a PNG picture through an image and a sampler, and saves it as a PNG.
params:
  input: {text: data/rings.png}
  output: {text: out/blurred.png}
  height: shape(sharp, 0)
  width: shape(sharp, 1)
requires: [device.images]
memory:
  sharp:
    type: uchar4
    image: raw
    init:
      file: ${input}
  blurred: {type: uchar4, image: raw, shape: [height, width]}
kernels:
  blur:
    file: ../kernels/blur.cl
    global: [width, height]
steps:
  - run: blur
    args:
      edges: {sampler: {address: clamp_to_edge}}
  - save: blurred
    to: ${output}
verify:
  - buffer: blurred
    equals: >-
      (8 + sum((2 - abs(dy)) * (2 - abs(dx))
      * sharp[clamp(i0 + dy, 0, height - 1), clamp(i1 + dx, 0, width - 1)]
      for dy in range(-1, 2) for dx in range(-1, 2))) / 16
