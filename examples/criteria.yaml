# The rules and the scorecard of an invented fund. Every part is optional.
must:
  geography: Based in the United States, Canada or Europe
exclude:
  consumer: Sells to consumers
scorecard:
  team: {weight: 30, ask: "Have these people lived the problem?"}
  market: 25
  traction: 25
  thesis_fit: 20
