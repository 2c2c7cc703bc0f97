description: 10,000 independent BLAST searches on a mixed and unreliable grid
runs: 5

information:
  refresh_s: 120        # each site publishes its load this often
  delay_s: 30           # and that takes this long to reach the broker
  report_s: 10          # as an outcome or a transfer takes this long
  benchmark_noise: 0.1

broker:
  attempts: 10

applications:
  - {name: blast, mix: {cpu: 0.6, memory: 0.3, io: 0.1}, affinity: 0.15}

work:
  - {application: blast, jobs: 10000, every_s: 2, run_s: 900, spread: 0.5, input_mb: 200, output_mb: 20}

sites:
  - {name: national, slots: 400, speed: {cpu: 1.2, memory: 1.3, io: 1.5}, link_mb_s: 50, local_load: 0.8, failure_rate: 0.01}
  - {name: modern, count: 2, slots: 160, speed: {cpu: 1.7, memory: 1.6, io: 1.4}, link_mb_s: 25, local_load: 0.5, failure_rate: 0.02}
  - {name: campus, count: 4, slots: 96, link_mb_s: 10, local_load: 0.5, failure_rate: 0.05, outage_every_s: 86400, outage_s: 3600}
  - {name: aged, count: 3, slots: 128, speed: {cpu: 0.5, memory: 0.5, io: 0.6}, link_mb_s: 5, local_load: 0.2, failure_rate: 0.08}
  - {name: remote, slots: 96, speed: {cpu: 1.3, memory: 1.2, io: 1}, link_mb_s: 0.5, local_load: 0.2, failure_rate: 0.05}
  - {name: flaky, count: 2, slots: 96, speed: {cpu: 1.2, memory: 1.1, io: 1}, link_mb_s: 10, local_load: 0.2, failure_rate: 0.4,
     outage_every_s: 14400, outage_s: 1800}
  - {name: black-hole, count: 2, slots: 96, speed: {cpu: 1.3, memory: 1.2, io: 1}, link_mb_s: 10, black_hole: true}
