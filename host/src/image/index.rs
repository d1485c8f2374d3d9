//! An image's paths, as they are kept in the store and in evidence.

use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use programgen_tree::{Content, Digest, Entry, EntryKind, Root, Tree, Trees};
use programgen_trial::image::{self, Format};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The limit on an unpacked index. Evidence may come from a stranger, and gzip can expand a thousandfold.
const MAX_JSON_BYTES: u64 = 1 << 30;

/// Where evidence keeps an index, and the names of its trees.
#[derive(Clone, Copy)]
pub struct View {
    pub file: &'static str,
    /// The trees of visible files, of hidden files and of formats.
    pub trees: [&'static str; 3],
}

pub const IMAGE: View = View { file: image::INDEX_FILE, trees: [image::TREE, image::HIDDEN_TREE, image::FORMATS_TREE] };
pub const CONTAINER: View = View {
    file: image::CONTAINER_INDEX_FILE,
    trees: [image::CONTAINER_TREE, image::CONTAINER_HIDDEN_TREE, image::CONTAINER_FORMATS_TREE],
};

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// What a container sees.
    #[serde(serialize_with = "write_rows", deserialize_with = "read_rows")]
    pub visible: Vec<Entry>,
    /// Files that a later layer deleted or replaced, each below the number of its layer.
    #[serde(serialize_with = "write_rows", deserialize_with = "read_rows")]
    pub hidden: Vec<Entry>,
    /// The files that are archives, compressed or bytecode.
    #[serde(default)]
    pub formats: BTreeMap<Digest, Format>,
}

impl Index {
    pub fn with_formats(self, formats: &BTreeMap<Digest, Format>) -> Self {
        Self { formats: formats.clone(), ..self }
    }

    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(2)));
        serde_json::to_writer(&mut out, self)?;
        out.into_inner()?.finish()
    }

    pub fn decode(bytes: impl Read) -> io::Result<Self> {
        Ok(serde_json::from_reader(BufReader::new(GzDecoder::new(bytes).take(MAX_JSON_BYTES)))?)
    }

    /// The trees that checks open.
    pub fn into_trees(self, view: View, content: impl Content + 'static) -> Trees {
        let content = Arc::new(content);
        let tree = |entries| {
            let content = Arc::clone(&content);
            Ok(Tree::new(entries, Root::Inside, move |entry: &Entry| content.open(entry)))
        };
        let mark =
            |(digest, format): (Digest, Format)| Entry::new(format!("{format}/{}", digest.hex()), EntryKind::Other, 0);
        let formats = self.formats.into_iter().map(mark).collect();
        view.trees.map(String::from).into_iter().zip([self.visible, self.hidden, formats].map(tree)).collect()
    }
}

fn write_rows<S: Serializer>(entries: &[Entry], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(entries.iter().map(|e| (&e.path, e.kind, e.mode, e.uid, e.gid, e.size, e.digest, &e.target)))
}

fn read_rows<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Entry>, D::Error> {
    type Row = (String, EntryKind, u32, u32, u32, u64, Option<Digest>, Option<String>);
    let entry = |(path, kind, mode, uid, gid, size, digest, target): Row| Entry {
        path,
        kind,
        size,
        mode,
        uid,
        gid,
        target,
        digest,
        modified: None,
    };
    Ok(Vec::<Row>::deserialize(input)?.into_iter().map(entry).collect())
}
