include: circle.yaml
