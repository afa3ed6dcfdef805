//! Who may do what. The API and the console both ask here.

use outboxd_shared::keywords;

keywords! {
    #[derive(sqlx::Type)]
    #[sqlx(type_name = "outbox.role", rename_all = "lowercase")]
    Role { Storefront = "storefront", Backend = "backend", Operator = "operator", Admin = "admin" }
}

#[derive(Clone, Copy)]
pub enum Right {
    ReadCatalogue,
    /// Define products, adjust their stock and read its ledger.
    ManageProducts,
    PlaceOrders,
    ReadOrders,
    /// Confirm, fulfill, cancel and extend them.
    MoveOrders,
    PublishEvents,
    /// Read events, deliveries, destinations, their health and the audit log.
    ReadOutbox,
    /// Pause, resume and test destinations; replay and discard deliveries.
    OperateOutbox,
    /// Create, change and delete them, and rotate their secrets.
    DefineDestinations,
    UseConsole,
}

impl Right {
    pub fn roles(self) -> &'static [Role] {
        use Role::{Admin, Backend, Operator, Storefront};
        match self {
            Self::ReadCatalogue => &[Storefront, Backend, Operator, Admin],
            Self::PlaceOrders => &[Storefront, Backend, Admin],
            Self::ReadOrders => &[Backend, Operator, Admin],
            Self::ManageProducts | Self::MoveOrders | Self::PublishEvents => &[Backend, Admin],
            Self::ReadOutbox | Self::OperateOutbox | Self::UseConsole => &[Operator, Admin],
            Self::DefineDestinations => &[Admin],
        }
    }
}

impl Role {
    pub fn may(self, right: Right) -> bool {
        right.roles().contains(&self)
    }

    /// Such as `backend or admin`.
    pub fn either<'a>(roles: impl IntoIterator<Item = &'a Self>) -> String {
        roles.into_iter().map(|role| role.as_str()).collect::<Vec<_>>().join(" or ")
    }
}
