# Every key that the release reads. Those that have a default are given another value.
version: 1
providers:
  - name: openai
    type: openai_responses
    model: loopback-openai
    api_key_env: LOOPBACK_OPENAI_KEY
    base_url: https://gateway.invalid/v1
    base_url_env: LOOPBACK_OPENAI_URL
    concurrency: 3
    price: {input: 1, output: 4, cached_input: 0.1, cache_write: 1.25}
    max_output_tokens: 6000
    persona: You ran a freight brokerage for twenty years.
  - name: anthropic
    type: anthropic_messages
    model: loopback-anthropic
    api_key_env: LOOPBACK_ANTHROPIC_KEY
    base_url_env: LOOPBACK_ANTHROPIC_URL
    price: {input: 3, output: 15}
  - name: deepseek
    type: openai_compatible_chat
    model: loopback-deepseek
    api_key_env: LOOPBACK_DEEPSEEK_KEY
    base_url_env: LOOPBACK_DEEPSEEK_URL
    price: {input: 0, output: 0}
pipeline:
  ideas_per_provider: 1
  max_iterations: 1
  sector_focus: industrial maintenance
  deliberation: true
  head_to_head: false
  novelty: false
  panel_size: 2
  finalists: 1
  concurrency: 6
  retry_max: 2
  patience: 30
  call_timeout: 45
  budget: 10
  monthly_budget: 200
  notify_block: slack-webhook/morning
  shared_limits: true
roles:
  founders: [openai]
  advisors: [anthropic, deepseek]
  investors: [openai, anthropic]
advisor_roles: [financial_advisor, Regulatory counsel]
