# Loaded on every run, under any other profile. Resources set here would replace that profile's.
cores: all
rerun-incomplete: true
# Compare inputs of any size by content, so that touching a table reruns nothing.
max-checksum-file-size: 20GB
