//! The operator's port: metrics and probes.

use super::context::Context;
use super::metrics::{self, Cache};
use crate::worker::listen;
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::{Router, routing::get};
use prometheus::TEXT_FORMAT;
use std::future::ready;
use std::sync::Arc;

pub async fn serve(port: u16, context: Arc<Context>, caches: Vec<Box<dyn Cache>>) -> std::io::Result<()> {
    let caches = Arc::new(caches);
    let watched = caches.clone();
    // A standby replica is ready too, or no rolling update would end.
    let readiness = move || {
        ready(match watched.iter().all(|cache| cache.is_filled()) {
            true => (StatusCode::OK, "ok\n"),
            false => (StatusCode::SERVICE_UNAVAILABLE, "cannot list the resources yet; the log says why\n"),
        })
    };
    let scrape = move || {
        ready(match metrics::text(&context, &caches) {
            Ok(text) => Ok(([(CONTENT_TYPE, TEXT_FORMAT)], text)),
            Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
        })
    };
    let router = Router::new()
        .route("/metrics", get(scrape))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness));
    axum::serve(listen(port).await?, router).await
}
