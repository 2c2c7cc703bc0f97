# Times a protein search on one core. The input is generated, and is the same on every machine.
name: blast
needs: [makeblastdb, blastp]
cores: 1
repeats: 3
timeout: 20m
generate:
  - {file: database.fasta, kind: protein, sequences: 50000, length: 300, seed: 1}
  - {file: queries.fasta, kind: protein, sequences: 50, length: 300, seed: 1}
# BLAST reports its use to NCBI unless it is told not to.
setup: BLAST_USAGE_REPORT=false makeblastdb -in database.fasta -dbtype prot -out database
command: BLAST_USAGE_REPORT=false blastp -query queries.fasta -db database -num_threads 1 -evalue 1e-20 -outfmt 6 -out hits.tsv
# The queries are the first sequences of the database, so each must find itself.
check: test "$(awk '$1 == $2 && $3 == 100' hits.tsv | wc -l)" -eq "$(grep -c '>' queries.fasta)"
