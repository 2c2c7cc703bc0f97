description: Three service classes under rising load, with and without reservations
runs: 5

# Arrivals are spaced so that local and brokered work ask for this share of the grid.
load: 0.7
vary: {load: [0.5, 0.7, 0.9, 1.1]}

applications:
  - {name: model, mix: {cpu: 0.7, memory: 0.25, io: 0.05}, affinity: 0.1}

# A job is due slack_s plus deadline_factor times its expected run time after it arrives.
work:
  - {class: gold, guaranteed: true, deadline_factor: 2.5, slack_s: 900,
     jobs: 400, run_s: 1800, slots: [1, 2, 4, 8], input_mb: 200, output_mb: 50}
  - {class: silver, guaranteed: true, deadline_factor: 4, slack_s: 1800,
     jobs: 600, run_s: 2700, slots: [1, 2, 4, 8], input_mb: 200, output_mb: 50}
  - {class: bronze, deadline_factor: 8, slack_s: 3600,
     jobs: 1000, run_s: 2700, slots: [1, 1, 2, 4, 16], input_mb: 200, output_mb: 50}

sites:
  - {name: fast, slots: 96, speed: {cpu: 1.5, memory: 1.4, io: 1.3}, link_mb_s: 25, local_load: 0.3, failure_rate: 0.01}
  - {name: large, slots: 128, link_mb_s: 25, local_load: 0.3, failure_rate: 0.01}
  - {name: campus, count: 2, slots: 64, speed: {cpu: 1.1, memory: 1, io: 1}, local_load: 0.25, failure_rate: 0.02,
     outage_every_s: 604800, outage_s: 3600}
  - {name: aged, slots: 64, speed: {cpu: 0.6, memory: 0.6, io: 0.7}, link_mb_s: 5, local_load: 0.1, failure_rate: 0.03}
