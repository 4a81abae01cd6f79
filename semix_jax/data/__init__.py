"""From tasks and users' files to sampled, tokenised and packed texts."""
