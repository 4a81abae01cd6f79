"""The page that `semix label` serves. Its statistics are all the classifier's."""
