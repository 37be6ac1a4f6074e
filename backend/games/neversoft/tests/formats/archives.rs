use fourpass_neversoft::format::archive::Archive;

use crate::words;

/// Three plain bytes, six copied from the first of them, and three from the blanks that the ring starts with.
const PACKED: [u8; 8] = [0b0000_0111, b'a', b'b', b'c', 0xEE, 0xF3, 0x00, 0x00];

fn archive(version: u32, second: &[u8]) -> Vec<u8> {
    let checksum = if version == 3 { words(&[0x1234]) } else { Vec::new() };
    let packed = [&words(&[12, 8, 8])[..], &checksum, b"a\\b.qb\0\0", &PACKED].concat();
    let mut plain = [&words(&[second.len() as u32, 0, 4])[..], &checksum, b"c.x\0", second].concat();
    plain.resize(plain.len().next_multiple_of(4), 0);
    [words(&[(12 + packed.len() + plain.len()) as u32, 0xABCD_0000 + version, 2]), packed, plain].concat()
}

#[test]
fn members_are_read_and_replaced() {
    for version in [2, 3] {
        let read = Archive::parse(archive(version, b"12345")).unwrap();
        assert_eq!([&read.members[0].name, &read.members[1].name], ["a/b.qb", "c.x"]);
        assert_eq!([read.read(0).unwrap(), read.read(1).unwrap()], [&b"abcabcabc   "[..], b"12345"]);
        assert_eq!(read.replaced(vec![(1, b"123456789".to_vec())]).unwrap(), archive(version, b"123456789"));
        let unpacked = Archive::parse(read.replaced(vec![(0, b"new".to_vec())]).unwrap()).unwrap();
        assert_eq!([unpacked.read(0).unwrap(), unpacked.read(1).unwrap()], [&b"new"[..], b"12345"]);
    }
}

#[test]
fn a_false_size_is_refused() {
    let mut bytes = archive(3, b"");
    bytes[12..16].fill(0xFF);
    assert!(Archive::parse(bytes.clone()).unwrap().read(0).unwrap_err().cause.contains("a/b.qb"));
    assert!(Archive::parse(bytes[..40].to_vec()).err().unwrap().cause.contains("cut short"));
}
