"""Frame folders, bags, data sets, messages and exports."""
