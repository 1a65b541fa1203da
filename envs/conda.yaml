# For `--sdm conda`. Snakemake copies this file elsewhere, so the Snakefile sets TOKENGEO_ENVS.
# The digest makes Snakemake rebuild the environment when the pins change.
# pins: 9bf11fe0965a08a0
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r ${TOKENGEO_ENVS}/requirements.txt
