# Sample text for simulated models. A reply's field takes one of the samples under `step.field`,
# `parent.field` or `field`. A mapping fills several fields of an object, so that they agree.
# $word is a word of the idea or company that the call is about, or else another sample.

# An idea is a chore, a product and the buyers. Within a sector, any chore suits any buyer.
sectors:
  - keywords: health|medic|clinic|dental|pharma
    buyers: dental groups, rural clinics, home care agencies, imaging centres, eye clinics, therapy practices
    chores:
      claim appeal: write off denied claims that they could have won
      referral intake: retype faxed referrals while patients wait
      prior authorisation: spend hours on hold to get treatment approved
      staff credentialing: pay new clinicians for weeks before they may bill
      patient recall: lose track of patients who are due to come back
  - keywords: fintech|financ|bank|payment|lend|credit
    buyers: credit unions, community banks, equipment lenders, payment processors, invoice financiers, neobanks
    chores:
      dispute handling: miss deadlines on disputes that they should win
      business onboarding: lose good applicants during a week of document checks
      ledger reconciliation: match thousands of transactions by eye at month end
      fraud triage: bury real fraud under false alarms
      regulatory reporting: rebuild the same returns from scratch every quarter
  - keywords: climate|energy|solar|clean|carbon|green|sustainab
    buyers: solar installers, heat pump fitters, battery operators, charging networks, wind farms, microgrids
    chores:
      grid connection: wait months on applications returned for small errors
      rebate filing: leave incentives unclaimed because the forms keep changing
      fault diagnosis: send a van to find out what the meter already knows
      site survey: visit each site twice before they can price the work
      carbon reporting: piece emissions figures together from old bills
  - keywords: logistic|freight|supply|shipping|transport|truck
    buyers: freight brokers, regional hauliers, cold stores, port truckers, parcel couriers, freight forwarders
    chores:
      detention billing: absorb the cost of trucks that wait at the dock
      customs paperwork: have loads held at the border over one wrong code
      dock scheduling: book loading slots by phone and whiteboard
      damage claim: settle cargo claims with no record of who was at fault
      backhaul planning: pay for vehicles that come home empty
  - keywords: construct|building|contractor|infrastruct
    buyers: roofing firms, electrical contractors, home builders, civil contractors, plumbing firms, glaziers
    chores:
      change order: do extra work on a handshake and never bill it
      permit tracking: keep crews idle while a permit sits in a queue
      bid takeoff: spend evenings measuring drawings for bids that they lose
      snag list: wait for final payment over defects that nobody logged
      safety briefing: keep their safety records on paper in the van
  - keywords: agri|agtech|farm|crop
    buyers: orchards, vineyards, grain co-ops, greenhouse growers, seed producers, vegetable farms
    chores:
      spray record: rebuild their spray logs the night before an audit
      harvest staffing: find out at dawn that they are short of pickers
      irrigation planning: water by the calendar and not by the soil
      crop grading: learn what a lot is worth only when the buyer rejects it
      subsidy filing: miss payments that they qualify for
  - keywords: manufactur|industr|factor|hardware
    buyers: machine shops, metal fabricators, plastics moulders, circuit assemblers, foundries, box makers
    chores:
      job quoting: rely on one veteran to price every drawing
      defect tracing: scrap whole batches for want of a root cause
      shift handover: lose the first hour of each shift to missing notes
      spare parts: stop a line for a part that costs less than lunch
      supplier certificate: hold shipments while they hunt for paperwork
  - keywords: food|restaurant|hospitality|hotel|cater
    buyers: bakery chains, caterers, restaurant groups, boutique hotels, school kitchens, coffee chains
    chores:
      food waste: throw out each night what they guessed wrong each morning
      allergen labelling: update allergen sheets by hand when a supplier swaps an item
      shift cover: fill gaps in the rota through a group chat
      menu costing: learn months late that a best seller loses money
      delivery checking: pay for goods that never came off the truck
products:
  autopilot: clears the routine cases unattended and hands staff only the exceptions
  copilot: drafts each step for a person to approve in one click
  radar: spots the trouble days ahead and says who should act
  desk: takes the work over as a service, with specialists behind the software
  network: puts everyone involved on one shared record
  benchmark: compares their results with those of peers and shows which habit to copy
  inbox: turns the emails and scans into one ranked queue
  hotline: lets staff finish the task in a phone call, with no forms
  marketplace: matches each job with a vetted specialist at a fixed price
  playbook: guides new staff through the work the way the best veteran does it

# An idea keeps one row of each group through all its calls.
words:
  - - {accounts: "24,000", reach: 7200, price: $400, yearly: 4800, tam: $115M, cost_to_win: "$3,000"}
    - {accounts: "60,000", reach: 18000, price: $750, yearly: 9000, tam: $540M, cost_to_win: "$4,500"}
    - {accounts: "15,000", reach: 4500, price: "$1,200", yearly: 14400, tam: $216M, cost_to_win: "$13,500"}
    - {accounts: "80,000", reach: 24000, price: $300, yearly: 3600, tam: $288M, cost_to_win: "$2,700"}
  - - {ask: "$700,000", cheque: $500K, valuation: "$4,000,000", goal: 40}
    - {ask: "$1,500,000", cheque: $750K, valuation: "$6,000,000", goal: 60}
    - {ask: "$2,500,000", cheque: $1.25M, valuation: "$9,500,000", goal: 90}
  - - {payer: head of operations, hours: 15, moat: every exception that staff resolve becomes a rule}
    - {payer: finance director, hours: 25, moat: it sharpens with outcomes pooled across customers}
    - {payer: general manager, hours: 30, moat: its connectors to ageing systems take years to get right}
  - - {shift: Software can now read the messy documents behind this work for cents a page}
    - {shift: The people who know this work are retiring faster than they are replaced}
    - {shift: Auditors and customers now ask for records that a spreadsheet cannot give}

# Words that lead to a quote for a criterion. Any sentence will do for one that is not listed.
cues:
  team: founder founded team ceo cto engineer phd experience
  traction: traction customers revenue users arr mrr pilots growth paying contracts

facts:
  stage: ^stage|\bseed\b|series [a-d]\b
  raising: \braising.*\d
  revenue: ^(?=.*:.*\d).*\b(revenue|arr|mrr)\b
  growth: ^(?=.*:.*\d).*\b(growth|growing|grew)\b
  location: ^(location|country|city|hq)|based in

ventures:
  title: ["[Simulated] $title"]
  summary: [$lead Customers pay $price a month.]
  target_customer: [The $payer at $buyers with 20 to 200 staff.]
  why_now: [$shift.]
  market_size_estimate: ["About $tam a year: $accounts buyers at $price a month (both assumed)."]
  unfair_advantage: [$moat.]
  strength:
    - "The pain is concrete: $buyers $pain."
    - There is one clear buyer, the $payer, who already pays for this work in wages.
    - At $price a month, it pays for itself if it saves even half of $hours hours a week.
    - "Its edge grows with use: $moat."
    - A narrow start with $buyers keeps the first product small and the first sale simple.
  doubt:
    - Selling to $buyers one at a time is slow.
    - The count of $accounts buyers includes many too small to pay.
    - Nothing shows that the $payer ranks this work as urgent.
    - An existing vendor could add $name as a feature.
    - The systems that $buyers run are old and hard to connect to.
    - The price of $price a month is untested.
    - One visible error could end a customer's trust.
  suggestion:
    - Interview twenty $buyers before building.
    - Quote the price to ten buyers and count the refusals.
    - Run three paid pilots, with the test of success agreed up front.
    - Cut the first release to one workflow, and measure its weekly use.
  top_strength: [$strength]
  top_weakness: [$doubt]
  justification: [$name drew the best feedback. $strength]
  repeat_check.rationale: [It was compared with the earlier ideas by title and summary.]
  problem: [$buyers $pain. We assume that this costs each of them $hours staff hours a week.]
  solution: [$offer The first release serves one team at one site.]
  currency: [USD]
  numbers.buyers: [{basis: An assumed count of $buyers., value: $accounts}]
  reachable_buyers: [{basis: Three in ten are assumed to be large enough., value: $reach}]
  numbers.price: [{basis: Twelve months at $price., value: $yearly}]
  gross_margin: [{basis: Hosting and support., value: 0.75}, {basis: People check each case., value: 0.6}]
  yearly_churn: [{basis: Contracts run for a year., value: 0.1}, {basis: Small firms close., value: 0.2}]
  acquisition_cost: [{basis: A seller's time and travel., value: $cost_to_win}]
  new_customers_1: [{basis: The founders sell., value: $goal}]
  new_customers_2: [{basis: Two sellers., value: 120}, {basis: Three sellers., value: 160}]
  new_customers_3: [{basis: Four sellers., value: 220}, {basis: Sellers and referrals., value: 300}]
  monthly_costs_1: [{basis: Four people., value: 40000}, {basis: Five people., value: 50000}]
  monthly_costs_2: [{basis: Six people., value: 60000}]
  monthly_costs_3: [{basis: Eight people., value: 80000}]
  raise_amount: [{basis: Meant to last until the next round., value: $ask}]
  pre_money: [{basis: Assumed for a seed round., value: $valuation}]
  market: [{basis: "We assume $accounts $buyers, and can serve 30% of them."}]
  experiments:
    - {assumption: $buyers will pay $price a month., test: Offer a paid pilot to twenty., days: 21,
       pass_mark: Three pay a deposit., cost: USD 900}
    - {assumption: It saves $hours hours a week., test: Do the work by hand for two customers., days: 14,
       pass_mark: Both save half of that., cost: "USD 2,000"}
    - {assumption: The $payer can be reached., test: Write to a hundred., days: 10,
       pass_mark: Eight agree to a call., cost: USD 300}
  conditions_note: [The new plan answers some of them.]
  growth_rate: [6% a year (assumed), 11% a year (assumed), 17% a year (assumed)]
  revenue_model: ["A subscription, billed yearly."]
  pricing: ["$price a month for each customer, with unlimited users."]
  unit_economics: ["Assumed: $cost_to_win to win a customer, and little to serve one more."]
  go_to_market:
    - The founders sell to the first ten $buyers in person. Their results win the next hundred.
    - The first ten $buyers come from one region, where owners know and copy each other.
    - The first ten $buyers come through the accountants whom they already trust.
  competitive_landscape:
    - {competitor: Spreadsheets, strength: Free., weakness: Things slip., our_advantage: We flag them.}
    - {competitor: Industry suites, strength: Installed., weakness: Shallow., our_advantage: We do one job.}
    - {competitor: Outsourcing, strength: No new habit., weakness: Slow., our_advantage: Same-day results.}
    - {competitor: One more hire, strength: Flexible., weakness: Costly., our_advantage: A tenth of a salary.}
  risks_and_mitigations:
    - {risk: $buyers buy slowly., severity: high, mitigation: Keep the price within one person's budget.}
    - {risk: A vendor shuts off the data., severity: critical, mitigation: Use the customer's own exports.}
    - {risk: Staff keep their old routine., severity: medium, mitigation: Step in when weekly use dips.}
    - {risk: Early customers pull it apart., severity: low, mitigation: Build only what three ask for.}
  twelve_month_roadmap: ["Q1: $suggestion Q2: Ten customers. Q3: Set-up in a day. Q4: $goal customers."]
  use_of_funds: ["The work ahead: 55% product, 30% sales and 15% operations."]
  target_metrics: ["$goal paying $buyers, with nine in ten renewing."]
  section: [go to market, solution, business model, roadmap]
  action: [changed, changed, kept, pushback]
  explanation: [$doubt The first pilots will now test this.]
  claim: [The plan allows for this.]
  issues: [$doubt $suggestion]
  consensus_issues: [$doubt]
  disagreements: [{topic: How much the first release should do, positions: One wants less and one more.}]
  priority_actions: [$suggestion]
  elevator_pitch: ["[Simulated] $lead"]
  problem_solution_fit: [$lead It aims to give back $hours hours a week for $price a month.]
  traction_validation: [Three pilots will test whether it saves $hours hours a week.]
  team_requirements: ["Two engineers, and a seller who knows $buyers."]
  the_ask: ["$ask, to reach $goal paying customers."]
  five_year_vision: ["$name is how most $buyers work, and hard to displace because $moat."]
  decision.rationale: ["$strength $doubt On balance, it is $worth backing."]
  would_change_mind: [How five pilots with $buyers end., Whether it really saves $hours hours a week.]
  proposed_terms:
    - {check_size: $cheque, valuation_range: Up to $valuation pre-money, key_conditions: Three signed pilots.}
  pass_reasons: [$doubt]
  thesis_fit: [$name fits on stage. Whether its buyers fit is still open.]
  edge: [has the more urgent buyer, has the shorter path to a first sale, would be harder to copy]
  comparison.rationale: ['"$winner" $edge than "$loser".']

# These speak of real companies, so they state no fact, and each is labelled.
deals:
  overview: [a model would sum up $name here.]
  strengths: [$top_strength]
  knows_company: [false]
  note_answer: [the fund's note was weighed in the scores of $name.]
  top_strength: [$name makes its best case on $aspect.]
  top_weakness: [$name would have to show more on $aspect.]
  aspect: [its market, its product, its customers, its business model]
  question: ["what more can $name show on $aspect?"]
  claim: [an advisor would want this confirmed., the case rests on this., this is the first thing to check.]
  bearing: [supports, supports, contradicts]
  risks: [there is only the word of $name on $aspect.]
  questions: [$question]
  deal_comparison.rationale: [$winner makes a better case than $loser.]
  deal_decision.rationale: [$name is $worth a meeting.]
  would_change_mind: [what the customers of $name say.]
