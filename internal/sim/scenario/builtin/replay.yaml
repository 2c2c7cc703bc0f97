description: A trace at its own pace, on a mixed and unreliable grid of 6,000 slots
runs: 1

applications:
  - {name: traced, mix: {cpu: 0.7, memory: 0.2, io: 0.1}, affinity: 0.1}

# Give --trace FILE, or add "trace: FILE" here.
work:
  - {input_mb: 100, output_mb: 20}

sites:
  - {name: national, count: 2, slots: 1000, speed: {cpu: 1.2, memory: 1.3, io: 1.5}, link_mb_s: 50, local_load: 0.4, local_run_s: 14400,
     failure_rate: 0.01}
  - {name: modern, count: 2, slots: 500, speed: {cpu: 1.7, memory: 1.6, io: 1.4}, link_mb_s: 25, local_load: 0.4, local_run_s: 14400,
     failure_rate: 0.02}
  - {name: campus, count: 6, slots: 250, local_load: 0.3, local_run_s: 14400, failure_rate: 0.05, outage_every_s: 604800, outage_s: 7200}
  - {name: aged, count: 4, slots: 250, speed: {cpu: 0.5, memory: 0.5, io: 0.6}, link_mb_s: 5, local_load: 0.1, local_run_s: 14400,
     failure_rate: 0.08}
  - {name: flaky, slots: 250, speed: {cpu: 1.2, memory: 1.1, io: 1}, local_load: 0.1, local_run_s: 14400, failure_rate: 0.4}
  - {name: black-hole, slots: 250, speed: {cpu: 1.3, memory: 1.2, io: 1}, black_hole: true}
