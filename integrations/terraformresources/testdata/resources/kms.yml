key_usage: encrypt_decrypt
deletion_window_in_days: 7
