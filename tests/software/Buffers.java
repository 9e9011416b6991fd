import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * Direct buffers and zlib streams live in malloc's heap, as do the arenas of the JIT compiler.
 * Pools of threads make them and the collector frees them. Prints a checksum of each task.
 */
public class Buffers {
    static ByteBuffer roundTrip(ByteBuffer plain) throws DataFormatException {
        ByteBuffer packed = ByteBuffer.allocateDirect(plain.capacity() + 1024);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        deflater.setInput(plain);
        deflater.finish();
        while (!deflater.finished()) deflater.deflate(packed);
        deflater.end();

        ByteBuffer unpacked = ByteBuffer.allocateDirect(plain.capacity() + 1);
        Inflater inflater = new Inflater();
        inflater.setInput(packed.flip());
        while (!inflater.finished()) inflater.inflate(unpacked);
        inflater.end();
        return unpacked.flip();
    }

    static long task(int seed) throws DataFormatException {
        CRC32 checksum = new CRC32();
        for (int i = 0; i < 200; i++) {
            int size = 1 + (i * 7919 + seed) % (i % 50 == 49 ? 2_000_000 : 5000);
            ByteBuffer plain = ByteBuffer.allocateDirect(size);
            for (int at = 0; at < size; at += 61) plain.put(at, (byte) (at + seed));
            checksum.update(roundTrip(plain));
        }
        return checksum.getValue();
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 0; round < 10; round++) {
            ExecutorService pool = Executors.newFixedThreadPool(8);
            var checksums = new ArrayList<Future<Long>>();
            for (int i = 0; i < 16; i++) {
                int seed = round * 16 + i;
                checksums.add(pool.submit(() -> task(seed)));
            }
            pool.shutdown();
            for (Future<Long> checksum : checksums) System.out.println(checksum.get());
        }
    }
}
