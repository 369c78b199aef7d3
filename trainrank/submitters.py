"""The proper names of MLPerf's submitters, whose results give only the name of a folder."""

import re

# By the folder's name in lower case. Any other name only has its underscores replaced.
_NAMES = {
    "asustek": "ASUS",
    "coreweave": "CoreWeave",
    "ctuning": "cTuning",
    "dellemc": "Dell EMC",
    "gigacomputing": "Giga Computing",
    "hazyresearch": "Hazy Research",
    "intel-habanalabs": "Intel Habana Labs",
    "junipernetworks": "Juniper Networks",
    "krai": "Krai",
    "nettrix": "Nettrix",
    "netweb_technologies": "Netweb Technologies",
    "neuralmagic": "Neural Magic",
    "oracle": "Oracle",
    "qct": "Quanta Cloud Technology",
    "redhat": "Red Hat",
    "smc": "Sustainable Metal Cloud",
    "smc-ac-power": "Sustainable Metal Cloud (AC power)",
    "smc-dc-power": "Sustainable Metal Cloud (DC power)",
    "supermicro": "Supermicro",
    "tinycorp": "tiny corp",
    "university-of-florida": "University of Florida",
    "untetherai": "Untether AI",
}
# Folders of joint submissions, in which a hyphen or an underscore stands between two companies.
_JOINT = {
    "amd_mangoboost",
    "azure-hazyresearch",
    "broadcom_supermicro",
    "dell_broadcom",
    "dell_mangoboost",
    "intel_vmware",
    "nvidia_coreweave",
    "supermicro-redhat",
    "supermicro_mangoboost",
    "supermicro_redhat",
}


def proper_name(submitter: str | None) -> str:
    """The submitter as people write it, for sentences and tables. Data keeps the folder's name."""
    folder = submitter or ""
    partners = re.split("[-_]" if folder.lower() in _JOINT else r"\+", folder)
    return " + ".join(_NAMES.get(name.lower(), name.replace("_", " ")) for name in partners)
