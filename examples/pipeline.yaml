# Copy this file to the folder you run from, or name it with --config. Flags beat it.
# Keys go in .env, never here. Every key is described in docs/configuration.md.

# Leave `providers` out to seat whichever vendors have a key.
providers:
  - name: openai
    type: openai_responses
    model: gpt-6.1-terra
    api_key_env: OPENAI_API_KEY
  - name: anthropic
    type: anthropic_messages
    model: claude-sonnet-5-5
    api_key_env: ANTHROPIC_API_KEY
  - name: deepseek
    type: openai_compatible_chat
    model: deepseek-flash
    api_key_env: DEEPSEEK_API_KEY
    base_url: https://api.deepseek.com
    base_url_env: DEEPSEEK_BASE_URL  # if this variable is set, it wins
    concurrency: 8                   # this provider's calls in flight
  - name: gemini
    type: openai_compatible_chat
    model: gemini-3.8-flash
    api_key_env: GEMINI_API_KEY
    base_url: https://generativelanguage.googleapis.com/v1beta/openai/
    # price: {input: 0.5, output: 2}  # USD per million tokens, in place of the built-in price
    # max_output_tokens: 16000
    # persona: A cautious operator.

pipeline:
  ideas_per_provider: 5
  max_iterations: 3    # most rounds of review
  deliberation: false  # true: a lead advisor merges each round's reviews into one brief
  head_to_head: true   # investors also compare ventures in pairs
  novelty: true        # set aside ideas that repeat earlier ones
  sector_focus: ""
  concurrency: 16      # calls in flight in the whole run
  retry_max: 3         # attempts per call while the reply is unusable
  patience: 600        # seconds a call may wait out rate limits and outages
  budget: 25.0         # USD for one run
  # monthly_budget: 200
  # panel_size: 3      # at most this many judges per piece of work
  # language: German   # what the models write in
  # Files, relative to this one and read afresh for each run:
  # thesis: thesis.md
  # companies: companies.csv
  # brief: tonight.md        # for founders alone
  # notes: interviews/       # what customers said
  # criteria: criteria.yaml  # for `incubator screen`
  # deals: [ideas.csv, decks/]

# Used only with --search.
# search: {type: tavily, api_key_env: TAVILY_API_KEY}

# A role left out goes to everyone.
# roles:
#   founders: [anthropic]
#   advisors: [openai, deepseek, gemini]
#   investors: [openai, deepseek, gemini]

advisor_roles: [market_strategist, technical_advisor, financial_advisor]
