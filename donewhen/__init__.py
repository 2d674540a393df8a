"""Keep a coding agent working until checks and a judge show that the job is done."""
