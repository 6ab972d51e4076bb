"""Make a plan's changes in the files from which its objects are deployed, as a person would."""
