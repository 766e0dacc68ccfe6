"""What the doctor's checks are made of, and the steps that several features' checks share."""
