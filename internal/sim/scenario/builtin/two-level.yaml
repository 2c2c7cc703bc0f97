description: Applications bound by CPU, memory and I/O, on sites that are each good at something else
runs: 5
load: 0.4

# mix is where an application spends its time. affinity is how much its speed
# differs from site to site for reasons that no micro benchmark shows.
applications:
  - {name: monte-carlo, mix: {cpu: 0.95, memory: 0.05}, affinity: 0.15}
  - {name: stencil, mix: {cpu: 0.2, memory: 0.8}, affinity: 0.15}
  - {name: skim, mix: {cpu: 0.2, memory: 0.1, io: 0.7}, affinity: 0.15}

work:
  - {application: monte-carlo, jobs: 1500, run_s: 1800, input_mb: 20, output_mb: 20}
  - {application: stencil, jobs: 1500, run_s: 1800, input_mb: 20, output_mb: 20}
  - {application: skim, jobs: 1500, run_s: 1800, input_mb: 20, output_mb: 20}

sites:
  - {name: high-clock, count: 2, slots: 96, speed: {cpu: 1.8, memory: 0.8, io: 0.7}, local_load: 0.15}
  - {name: wide-memory, count: 2, slots: 96, speed: {cpu: 0.9, memory: 2, io: 0.8}, local_load: 0.15}
  - {name: flash, count: 2, slots: 96, speed: {cpu: 0.8, memory: 0.9, io: 2.5}, local_load: 0.15}
  - {name: balanced, count: 2, slots: 96, speed: {cpu: 1.2, memory: 1.2, io: 1.2}, local_load: 0.15}
  - {name: aged, count: 2, slots: 96, speed: {cpu: 0.6, memory: 0.6, io: 0.5}, local_load: 0.15}
