# For `--sdm conda`. Snakemake copies this file elsewhere, so the Snakefile sets TOKENGEO_ENVS.
# The digest makes Snakemake rebuild the environment when the pins change.
# pins: 47ce692c24b2e080
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r ${TOKENGEO_ENVS}/requirements.txt
