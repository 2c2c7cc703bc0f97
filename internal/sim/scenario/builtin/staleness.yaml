description: What each policy loses as published load ages from 10 seconds to 15 minutes
runs: 5
load: 0.8

information: {refresh_s: 120, delay_s: 0}
vary: {refresh_s: [10, 120, 300, 900]}

applications:
  - {name: analysis, mix: {cpu: 0.7, memory: 0.2, io: 0.1}, affinity: 0.1}

work:
  - {jobs: 3000, run_s: 600, input_mb: 50, output_mb: 10}

# Nothing fails here, so that only the age of the information tells.
sites:
  - {name: fast, count: 2, slots: 48, speed: {cpu: 1.5, memory: 1.4, io: 1.3}, local_load: 0.4, local_run_s: 1800}
  - {name: large, slots: 96, local_load: 0.5, local_run_s: 1800}
  - {name: campus, count: 3, slots: 32, local_load: 0.3, local_run_s: 1800}
  - {name: aged, count: 2, slots: 32, speed: {cpu: 0.7, memory: 0.7, io: 0.7}, local_load: 0.2, local_run_s: 1800}
