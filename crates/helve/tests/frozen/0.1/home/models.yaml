version: 1
models:
  - ref: openai:mine
    name: Mine
    base_url: http://127.0.0.1:@MODEL_PORT@/v1
    key_variable: MY_KEY
    context_window: 64000
    max_output_tokens: 4096
