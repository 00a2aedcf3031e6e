//! Approvals, the trash, and changes by hand.

mod adopt;
mod half_done;
mod hand_changes;
mod mass_deletes;
mod neighbours;
mod pointers;
mod rebuilt_sites;
mod restore;
mod trash;
