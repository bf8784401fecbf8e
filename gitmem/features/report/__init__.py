"""The page: `report` saves it with its data, and `open` asks for that part by part."""
