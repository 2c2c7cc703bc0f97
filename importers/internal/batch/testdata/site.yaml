# The site, as its batch system cannot know it.
site: EXAMPLE
endpoint: https://ce.example.org/arex
vos: [atlas, biomed]
hs06: 14.5
