"""What the networks read: skeleton features and appearance embeddings."""
