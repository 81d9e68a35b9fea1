"""Published models, `hf:NAME`, from the Hugging Face hub or a folder."""
