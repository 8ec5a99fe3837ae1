mod inventory {
    #[inline(never)]
    pub fn stock(count: usize) -> Vec<u64> {
        (0..count as u64).collect()
    }
}

fn main() {
    let worker = std::thread::Builder::new().name("stocker".into());
    let items = worker.spawn(|| inventory::stock(1000)).unwrap().join().unwrap();
    println!("{}", items.iter().sum::<u64>());
}
