helve: 1
operation_effect: read
pipeline:
  - exec: { command: echo, args: ["${{ env.WOOD }}"] }
