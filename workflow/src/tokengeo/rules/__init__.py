"""What the Snakefile calls. Only this package knows Snakemake."""
