site: EXAMPLE
endpoint: https://ce.example.org/arex
vos: [atlas, biomed]
queue: grid
max_walltime_s: 48h
nodes: 20
node_cores: 64
node_memory_mb: 256000
os: AlmaLinux
hs06: 14.5
