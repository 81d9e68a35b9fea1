"""Published models, `hf:NAME`, from the Hugging Face hub or a folder.

Each gives the vectors that its own library gives, or is refused with the reason. Only a `Repository` reaches
the network: a saved model is rebuilt from its own description.
"""
