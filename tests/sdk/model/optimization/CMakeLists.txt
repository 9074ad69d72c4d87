keyrail_add_folders(*)
