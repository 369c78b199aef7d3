"""The statistics, one package per topic. Nothing here opens a file or a connection."""
