//! Asks the origins again for all that a recording has, and compares their answers with it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use programgen_tree::{Digest, Hasher};
use programgen_trial::downloads::{Answer, Request, Response};
use url::Url;

use crate::message::{Head, Outgoing};
use crate::origins::origin_down;
use crate::{Earlier, Origins, git};

const AT_ONCE: usize = 8;
const MAX_REDIRECTS: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    /// Says how.
    Differs(String),
    /// Says why the origin could not be asked.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Drift {
    pub request: Request,
    pub change: Change,
}

/// Remembers its comparisons, so that a response that many recordings have is fetched once.
#[derive(Default)]
pub struct Comparer(HashMap<(Request, u16, String), Change>);

impl Comparer {
    /// Compares each response of the recording, in its order. Nothing is stored.
    pub async fn compare(&mut self, origins: &Origins, earlier: &Earlier) -> Vec<Drift> {
        let exchanges = earlier.recording.exchanges.iter();
        let responses: Vec<(&Request, &Response)> = exchanges
            .filter_map(
                |it| if let Answer::Response(response) = &it.answer { Some((&it.request, response)) } else { None },
            )
            .collect();
        let redirect = |&(request, response): &(&Request, &Response)| {
            Some((String::from(target(&request.url, response.header("location")?)?), request.clone()))
        };
        let led_by: HashMap<String, Request> = responses.iter().filter_map(redirect).collect();
        let one = async |(request, response): (&Request, &Response)| {
            let key =
                (request.clone(), response.status, response.header("location").unwrap_or(&response.body).to_owned());
            let change = match self.0.get(&key) {
                Some(known) => known.clone(),
                None => compare(origins, earlier, request, response, &led_by).await.unwrap_or_else(Change::Unknown),
            };
            (key, change)
        };
        let compared: Vec<_> = stream::iter(responses).map(one).buffered(AT_ONCE).collect().await;
        self.0.extend(compared.clone());
        compared.into_iter().map(|((request, ..), change)| Drift { request, change }).collect()
    }
}

async fn compare(
    origins: &Origins,
    earlier: &Earlier,
    request: &Request,
    recorded: &Response,
    led_by: &HashMap<String, Request>,
) -> Result<Change, String> {
    let url = renewed(origins, earlier, request, led_by).await?;
    let (head, mut response) = send(origins, earlier, request, &url).await?;
    let leads_to = |location: Option<&str>| target(&request.url, location?).map(without_query);
    let (was, now) = (leads_to(recorded.header("location")), leads_to(head.header("location")));
    if head.status != recorded.status {
        return Ok(Change::Differs(format!("the status was {}, and is now {}", recorded.status, head.status)));
    } else if let (Some(was), Some(now)) = (&was, &now) {
        return Ok(if was == now {
            Change::Same
        } else {
            Change::Differs(format!("it led to {was}, and now to {now}"))
        });
    } else if head.status >= 400 {
        return Ok(Change::Same);
    }
    if request.body.is_some() && git::sends_objects(&recorded_head(earlier, recorded).map_err(|it| it.to_string())?) {
        let mut head = Vec::new();
        while head.len() < git::ANSWER_HEAD_BYTES
            && let Some(chunk) = response.chunk().await.map_err(|error| origin_down(error).message)?
        {
            head.extend(chunk);
        }
        let gone = || Change::Differs("the repository no longer sends these commits".into());
        return Ok(if git::sends_objects(&head) { Change::Same } else { gone() });
    }
    let mut hasher = Hasher::new(io::sink());
    let mut bytes = 0;
    while let Some(chunk) = response.chunk().await.map_err(|error| origin_down(error).message)? {
        bytes += chunk.len() as u64;
        if bytes > recorded.bytes {
            return Ok(Change::Differs(format!("the body had {} bytes, and now has more", recorded.bytes)));
        }
        hasher.write_all(&chunk).map_err(|error| error.to_string())?;
    }
    let digest: Digest = hasher.finish().0;
    Ok(match digest.to_string() == recorded.body {
        true => Change::Same,
        false => Change::Differs(format!("the body was {}, and is now {digest}", recorded.body)),
    })
}

fn recorded_head(earlier: &Earlier, recorded: &Response) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(earlier.body(&recorded.body)?.path)?.take(git::ANSWER_HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// Returns the URL to ask. A redirect's target often has a signature that expires, so the redirect is followed anew.
async fn renewed(
    origins: &Origins,
    earlier: &Earlier,
    request: &Request,
    led_by: &HashMap<String, Request>,
) -> Result<String, String> {
    let leader = |request: &&Request| led_by.get(&request.url).filter(|_| request.url.contains('?'));
    let mut chain: Vec<&Request> = std::iter::successors(Some(request), leader).take(MAX_REDIRECTS).collect();
    let mut asked = chain.pop().unwrap_or(request);
    if asked.credential {
        return Err("the request had a credential, which the recording does not keep".into());
    }
    let mut url = asked.url.clone();
    while let Some(next) = chain.pop() {
        let (head, _) = send(origins, earlier, asked, &url).await?;
        url = head.header("location").and_then(|to| target(&url, to)).map_or_else(|| next.url.clone(), String::from);
        asked = next;
    }
    Ok(url)
}

async fn send(
    origins: &Origins,
    earlier: &Earlier,
    request: &Request,
    url: &str,
) -> Result<(Head, reqwest::Response), String> {
    let body = request.body.as_deref().map(|digest| std::fs::read(earlier.body(digest)?.path)).transpose();
    let body = Bytes::from(body.map_err(|error| error.to_string())?.unwrap_or_default());
    let outgoing = Outgoing::again(request, url, body).ok_or("the recorded request is no download")?;
    origins.require_listed(outgoing.url.host_str().unwrap_or_default(), false).map_err(|refusal| refusal.message)?;
    origins.fetch(&outgoing).await.map_err(|failure| failure.message)
}

fn target(from: &str, location: &str) -> Option<Url> {
    Url::parse(from).ok()?.join(location).ok()
}

fn without_query(mut url: Url) -> Url {
    url.set_query(None);
    url
}
