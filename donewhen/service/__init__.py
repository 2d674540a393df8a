"""The log, the driver and the judging, written against ports."""
