```yaml
verify: [assert: true]
```
