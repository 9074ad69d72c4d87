# What every later release must keep: see docs/compatibility.md.
keyrail_add_folders(*)
