package org.apache.flink.autoscaler;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.highavailability.nonha.standalone.StandaloneClientHAServices;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.MessageHeaders;
import org.apache.flink.runtime.rest.messages.MessageParameters;
import org.apache.flink.runtime.rest.messages.RequestBody;
import org.apache.flink.runtime.rest.messages.ResponseBody;
import org.apache.flink.runtime.rest.util.RestMapperUtils;

/**
 * Flink's client with its own URLs and reply classes, but on one kept connection. The original opens
 * a connection for each request, which makes days of virtual time take hours.
 */
final class BlockingClient extends RestClusterClient<String> {
    private final String address;

    BlockingClient(String address) throws Exception {
        super(new Configuration(), "simulated", (config, errors) -> new StandaloneClientHAServices(address));
        this.address = address;
    }

    @Override
    public <M extends MessageHeaders<R, P, U>, U extends MessageParameters, R extends RequestBody, P extends ResponseBody>
            CompletableFuture<P> sendRequest(M headers, U parameters, R body) {
        var mapper = RestMapperUtils.getFlexibleObjectMapper();
        try {
            var url = new URL(address + "/v1" + MessageParameters.resolveUrl(headers.getTargetRestEndpointURL(), parameters));
            var connection = (HttpURLConnection) url.openConnection();
            connection.setRequestMethod(headers.getHttpMethod().name());
            if (!(body instanceof EmptyRequestBody)) {
                connection.setDoOutput(true);
                mapper.writeValue(connection.getOutputStream(), body);
            }
            try (var reply = connection.getInputStream()) {
                return CompletableFuture.completedFuture(mapper.readValue(reply.readAllBytes(), headers.getResponseClass()));
            }
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** The autoscaler closes its client after each request. */
    @Override
    public void close() {}
}
