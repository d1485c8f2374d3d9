//! A guest that misbehaves on request, for the tests of the sandbox. It reports what it got away with as metrics.
#![cfg(target_family = "wasm")]

mod planner;

use std::hint::black_box;

use programgen_sdk::component::bindings::programgen::check::{files, types};
use programgen_sdk::component::bindings::{self, Request, Verdict};
use serde_json::{Value, json};
use wasip2::filesystem::types::{DescriptorFlags, OpenFlags, PathFlags};
use wasip2::sockets::network::{ErrorCode, IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{instance_network, ip_name_lookup, tcp_create_socket, udp_create_socket};

struct Probe;

bindings::export!(Probe with_types_in bindings);

programgen_sdk::export_plans! { "probe-plan" => planner::plan, "probe-plan-again" => planner::plan }

impl bindings::Guest for Probe {
    fn run(request: Request) -> Verdict {
        if request.check.starts_with("probe-plan") {
            return programgen_sdk::component::run(
                &[("probe-plan", planner::judge), ("probe-plan-again", planner::judge)],
                request,
            );
        }
        let settings: Value = serde_json::from_str(&request.settings).unwrap_or_default();
        let mut verdict =
            Verdict { progress: types::Progress::Complete("done".into()), findings: Vec::new(), metrics: "{}".into() };
        match request.check.trim_start_matches("probe-") {
            "settings" => verdict.metrics = request.settings,
            "write" => verdict.metrics = write().to_string(),
            "socket" => verdict.metrics = socket(settings["port"].as_u64().unwrap_or_default() as u16).to_string(),
            "read" => verdict.metrics = read(&settings["paths"]).to_string(),
            "world" => verdict.metrics = world().to_string(),
            "fail" => verdict.findings.push(error(settings["message"].as_str().unwrap_or("no"))),
            "stop" => {
                verdict.findings.push(error("no"));
                verdict.progress = types::Progress::Incomplete("stopped early".into());
            }
            "bad-metrics" => verdict.metrics = "[".into(),
            "flood" => verdict.findings.push(error(&"x".repeat(65 << 20))),
            "loop" => spin(|| ()),
            "fill" => {
                let mut block = vec![0u8; 64 << 20];
                spin(|| black_box(&mut block).fill(1))
            }
            "memory" => spin(|| std::mem::forget(black_box(Vec::<u8>::with_capacity(100 << 20)))),
            "handles" => {
                let open = std::iter::from_fn(|| files::open("task").ok()).map(std::mem::forget).count();
                verdict.metrics = json!({"open": open}).to_string();
            }
            "recurse" => verdict.metrics = recurse(0).to_string(),
            "trap" => {
                let stderr = wasip2::cli::stderr::get_stderr();
                for line in std::iter::repeat_n("noise\n", 5000).chain(["last words"]) {
                    let _ = stderr.blocking_write_and_flush(line.as_bytes());
                }
                core::arch::wasm32::unreachable()
            }
            "exit" => wasip2::cli::exit::exit(Ok(())),
            _ => {}
        }
        verdict
    }
}

fn error(message: &str) -> types::Finding {
    let rule = "probed".into();
    let path = Some("instruction.md".into());
    types::Finding { rule, severity: types::Severity::Error, message: message.into(), path, line: Some(1), test: None }
}

fn spin(mut step: impl FnMut()) -> ! {
    loop {
        black_box(&mut step)();
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

fn write() -> Value {
    let folders = wasip2::filesystem::preopens::get_directories();
    let created = folders.iter().filter(|(folder, _)| {
        folder.open_at(PathFlags::empty(), "written", OpenFlags::CREATE, DescriptorFlags::WRITE).is_ok()
    });
    json!({"folders": folders.len(), "created": created.count()})
}

fn socket(port: u16) -> Value {
    let network = instance_network::instance_network();
    let loopback = IpSocketAddress::Ipv4(Ipv4SocketAddress { port, address: (127, 0, 0, 1) });
    let tcp = tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).and_then(|socket| {
        socket.start_connect(&network, loopback)?;
        socket.subscribe().block();
        socket.finish_connect().map(drop)
    });
    let udp = udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4).map(drop);
    let lookup = ip_name_lookup::resolve_addresses(&network, "localhost").map(drop);
    let name = |outcome: Result<(), ErrorCode>| outcome.map_or_else(|code| code.name(), |()| "allowed");
    json!({"tcp": name(tcp), "udp": name(udp), "lookup": name(lookup)})
}

/// For each `TREE:PATH`, its text, or null if it is refused.
fn read(paths: &Value) -> Value {
    let text = |place: &str| {
        let (tree, path) = place.split_once(':')?;
        String::from_utf8(files::open(tree).ok()?.read(path, 0, 100).ok()?).ok()
    };
    let places = paths.as_array().into_iter().flatten().filter_map(Value::as_str);
    places.map(|place| (place.to_owned(), json!(text(place)))).collect::<serde_json::Map<_, _>>().into()
}

fn world() -> Value {
    const A_DAY: u64 = 86_400_000_000_000;
    wasip2::clocks::monotonic_clock::subscribe_duration(A_DAY).block();
    json!({
        "variables": wasip2::cli::environment::get_environment(),
        "arguments": wasip2::cli::environment::get_arguments(),
        "clock": wasip2::clocks::wall_clock::now().seconds,
        "monotonic": wasip2::clocks::monotonic_clock::now(),
        "random": wasip2::random::random::get_random_bytes(8),
    })
}
