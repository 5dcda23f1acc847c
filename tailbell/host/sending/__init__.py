"""What couriers share in sending to the channels: the outbox, retries and receipts."""
