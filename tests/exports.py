"""Writes a build's tables as a publication has them."""

from trainrank.warehouse.export import write_arrow_files, write_database


def export_tables(folder, build):
    return write_arrow_files(folder, build) | write_database(folder, build.schemas.values())
