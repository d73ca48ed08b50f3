//! The reply that a new adapter is first tried on, and that becomes its fixture.

use async_trait::async_trait;
use helve_core::{Code, Error, Result};
use helve_exec::AddressGuard;
use helve_exec::web::{
    HeaderMap, HeaderValue, Request, Response, Socket, StatusCode, Transport, header,
};

/// A transport that gives one reply, with its credentials masked, and sends nothing.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    pub(crate) content_type: &'static str,
    pub(crate) body: String,
}

#[async_trait]
impl Transport for Rehearsal {
    async fn send(&self, _: &Request, _: &dyn AddressGuard) -> Result<Response> {
        let headers = HeaderMap::from_iter([(
            header::CONTENT_TYPE,
            HeaderValue::from_static(self.content_type),
        )]);
        let body = futures_util::stream::iter([Ok(self.body.clone().into())]);
        Ok(Response { status: StatusCode::OK, headers, body: Box::pin(body) })
    }

    async fn connect(&self, _: &Request, _: &dyn AddressGuard) -> Result<Box<dyn Socket>> {
        Err(Error::new(Code::ReplayMiss, "a learned adapter opens no WebSocket"))
    }

    fn is_replay(&self) -> bool {
        true
    }
}
