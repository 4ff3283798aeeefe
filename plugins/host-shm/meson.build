plugin = {}
